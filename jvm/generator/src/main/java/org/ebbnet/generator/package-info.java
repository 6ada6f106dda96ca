/** Generates source from the operator registry while the project is built. */
package org.ebbnet.generator;
