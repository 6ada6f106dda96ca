/**
 * Runs and trains MXNet's models. {@link org.ebbnet.Predictor} serves a checkpoint, {@link
 * org.ebbnet.Module} trains one, and {@link org.ebbnet.Scope} frees what they make.
 */
package org.ebbnet;
