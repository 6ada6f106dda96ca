/* Classifies one 28 x 28 grey image through MXNet's C predict API. It runs on any libmxnet.so.
 *
 *   build/examples/predict_example examples/demo/fashion-symbol.json examples/demo/fashion-0003.params \
 *       examples/demo/sneaker.raw
 */
#include <mxnet/c_predict_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { side = 28, pixels = side * side, classes = 10, cpu = 1 };

static void stop(const char* what, const char* why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

static void check(int status) {
  if (status != 0) stop("libmxnet.so", MXGetLastError());
}

/* The result ends in a zero byte that `size` does not count, as the graph's text must. */
static char* read_file(const char* path, long* size) {
  FILE* file = fopen(path, "rb");
  if (file == NULL || fseek(file, 0, SEEK_END) != 0) stop(path, "cannot open it");
  *size = ftell(file);
  if (*size < 0 || fseek(file, 0, SEEK_SET) != 0) stop(path, "cannot find its size");
  char* contents = calloc((size_t)*size + 1, 1);
  if (contents == NULL || fread(contents, 1, (size_t)*size, file) != (size_t)*size)
    stop(path, "cannot read it");
  fclose(file);
  return contents;
}

int main(int argc, char** argv) {
  if (argc != 4) stop("usage", "predict_example GRAPH.json WEIGHTS.params IMAGE.raw");
  long graph_size = 0;
  long weights_size = 0;
  long image_size = 0;
  char* graph = read_file(argv[1], &graph_size);
  char* weights = read_file(argv[2], &weights_size);
  char* image = read_file(argv[3], &image_size);
  if (image_size != pixels) stop(argv[3], "it must hold one byte for each of 28 x 28 pixels");

  /* Input i has the dimensions shape[starts[i]] up to shape[starts[i + 1]]. */
  const char* names[] = {"data"};
  const uint32_t starts[] = {0, 4};
  const uint32_t shape[] = {1, 1, side, side};
  PredictorHandle predictor = NULL;
  check(MXPredCreate(graph, weights, (int)weights_size, cpu, 0, 1, names, starts, shape, &predictor));
  free(graph);
  free(weights);

  float input[pixels];
  for (int i = 0; i < pixels; ++i) input[i] = (unsigned char)image[i];
  free(image);
  float scores[classes];
  check(MXPredSetInput(predictor, "data", input, pixels));
  check(MXPredForward(predictor));
  check(MXPredGetOutput(predictor, 0, scores, classes));
  check(MXPredFree(predictor));

  int best = 0;
  for (int i = 1; i < classes; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  printf("class %d, with probability %.3f\n", best, scores[best]);
  return EXIT_SUCCESS;
}
