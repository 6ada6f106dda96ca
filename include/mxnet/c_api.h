/* MXNet 1.9.1's general C API. The types and functions are binary compatible with it. */
#ifndef MXNET_C_API_H_
#define MXNET_C_API_H_

#include "c_api/autograd.h"
#include "c_api/custom.h"
#include "c_api/data.h"
#include "c_api/exchange.h"
#include "c_api/executor.h"
#include "c_api/invoke.h"
#include "c_api/kvstore.h"
#include "c_api/library.h"
#include "c_api/missing.h"
#include "c_api/ndarray.h"
#include "c_api/operators.h"
#include "c_api/profiler.h"
#include "c_api/sparse.h"
#include "c_api/symbol.h"

#endif
