// The optimizers' arithmetic for one weight. Each state, and the weight, takes one pass over memory.
#pragma once

#include "ops/family.h"

namespace ebb {

// The parameters of every update operator. One that an operator lacks keeps its value from here.
struct UpdateParams {
  double lr = 0;
  double wd = 0;
  double momentum = 0;
  double rescale_grad = 1;
  double clip_gradient = -1;  // negative for none, as are the three bounds below
  double clip_weights = -1;
  double lower_bound = -1;
  double upper_bound = -1;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  double eta = 0;
  double lambda1 = 0;
  double weight_decay_after = 0;
  int t = 0;
  bool bias_correction = false;
  bool lazy_update = false;  // means something only for sparse gradients

  // For operators that update several weights: their number, and one entry for each.
  int count = 1;
  Reals lrs;
  Reals wds;
  Reals etas;
  Dims steps;
};

// One weight's update. All arrays have one type, which with mixed precision is that of the master copy.
struct Step {
  const UpdateParams& p;
  Value weight;
  Value gradient;
  Values states;  // a rule replaces them with their new values
  // Numbers, or arrays of rank 0.
  Expr lr;
  Expr wd;
  Expr rescale;
  double eta;
  int64_t t;
};

// Each returns the new weight.
namespace update {

Value sgd(Step& step);
Value sgd_momentum(Step& step);
Value nesterov(Step& step);
Value sign_sgd(Step& step);
Value signum(Step& step);
Value adam(Step& step);
// `rescale` is an array. Unless it is finite and not zero, nothing changes.
Value adamw(Step& step);
Value ftml(Step& step);
Value ftrl(Step& step);
Value adagrad(Step& step);
// The state has one number for each row.
Value group_adagrad(Step& step);
Value rmsprop(Step& step);
Value centered_rmsprop(Step& step);
Value lamb(Step& step);

// LAMB in its two phases: the direction to move against, and the weight after the move.
Value lamb_direction(Step& step);
Value lamb_move(const Step& step, const Value& direction, const Value& weight_norm,
                const Value& direction_norm);

}  // namespace update
}  // namespace ebb
