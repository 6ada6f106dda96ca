/* A C program that predicts with the installed library. */
#include <ebbnet/memory.h>
#include <mxnet/c_api.h>
#include <stdio.h>

#include "model.h"

int main(void) {
  const char* keys[] = {"data"};
  const uint32_t bounds[] = {0, 1};
  const uint32_t shape[] = {2};
  float values[] = {-1, 2};
  PredictorHandle predictor = NULL;
  EbbMemoryStatistics memory;
  if (MXPredCreate(graph, params, sizeof params, 1, 0, 1, keys, bounds, shape, &predictor) ||
      MXPredSetInput(predictor, "data", values, 2) || MXPredForward(predictor) ||
      MXPredGetOutput(predictor, 0, values, 2) || MXPredFree(predictor) ||
      EbbGetMemoryStatistics(&memory, sizeof memory)) {
    puts(MXGetLastError());
    return 1;
  }
  return values[0] == 0 && values[1] == 2 && memory.tensor_bytes == 0 ? 0 : 1;
}
