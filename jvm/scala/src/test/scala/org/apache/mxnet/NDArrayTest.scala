package org.apache.mxnet

import org.apache.mxnet.Checks._
import org.apache.mxnet.NDArrayConversions._
import org.junit.jupiter.api.Assertions.{assertFalse, assertTrue}
import org.junit.jupiter.api.Test

class NDArrayTest {
  @Test def arithmeticTakesArraysNumbersAndResults(): Unit = scoped {
    val x = vector(1, 4)
    holds((x + x) * 2 - 1.5)(2.5f, 14.5f)
    holds(8 / NDArray.sqrt(x) + NDArray.square(x))(9, 20)
    holds(x > 2f)(0, 1)
    x -= NDArray.ones(2)
    holds(-x)(0, -3)
  }

  @Test def operatorsTakeParametersInOrderByNameOrTyped(): Unit = scoped {
    val x = matrix(2)(1, 5, 7, 3)
    holds(NDArray.clip(x, 2, 6))(2, 5, 6, 3)
    holds(NDArray.argmax(Map("axis" -> 1))(x))(1, 0)
    holds(NDArray.api.tile(vector(1, 2), Shape(2)))(1, 2, 1, 2)
    holds(NDArray.api.split(x, num_outputs = 2, axis = Some(0))(1))(7, 3)
    holds(NDArray.api.add_n(Array(x, x)))(2, 10, 14, 6)
    holds(NDArray.api.softmax(vector(3, 3)))(0.5f, 0.5f)
    holds(NDArray.random.normal(Some(3f), Some(1e-7f), Some(Shape(2))))(3, 3)
    holds(NDArray.random.normal(Some(vector(1, 2)), Some(vector(1e-7f, 1e-7f))))(1, 2)
    holds(contrib.NDArray._contrib_quadratic(Map("a" -> 2))(vector(3)))(18)
    assertTrue(fails[MXNetError](NDArray.dot(x, NDArray.ones(3, 3))).contains("dot"))
  }

  @Test def aDisposedArrayThrowsAndItsViewLivesOn(): Unit = leavesNothing {
    val x = vector(1, 2)
    val view = x.slice(1)
    x.dispose()
    x.dispose()
    fails[IllegalStateException](x.toArray)
    holds(view)(2)
    view.dispose()
  }

  @Test def aScopePassesItsResultOutwardsAndNothingElse(): Unit = scoped {
    val outer = vector(1)
    var inner: NDArray = null
    val (kept, _) = ResourceScope.using() {
      inner = outer * 2
      (Map("sum" -> (inner + 1)), outer)
    }
    assertTrue(inner.isDisposed)
    holds(kept("sum") + outer)(4)
  }

  @Test def disposeDepsReachesEverySourceThatIsNotSpared(): Unit = leavesNothing {
    val start = vector(0)
    val total = (1 to 200).foldLeft(start)((sum, _) => sum + 1).disposeDepsExcept(start)
    holds(total)(200)
    assertFalse(start.isDisposed)
    total.disposeDeps().dispose()
  }

  @Test def aCollectorDisposesAllButTheResult(): Unit = leavesNothing {
    val result = NDArrayCollector.auto().withScope(vector(1, 2) * 2 + 1)
    holds(result)(3, 5)
    result.dispose()
  }

  @Test def sparseArraysKeepTheirParts(): Unit = scoped {
    val csr = SparseNDArray.csrMatrix(
      Array(5f, 6f),
      Array(1f, 0f),
      Array(0f, 1f, 2f),
      Shape(2, 2),
      Context.cpu()
    )
    holds(csr)(0, 5, 6, 0)
    holds(matrix(1)(0, 4, 0).toSparse().getIndices)(1)
  }

  @Test def anExecutorDifferentiatesAndOutlivesTheOneThatItWasReshapedFrom(): Unit = scoped {
    val x = Symbol.Variable("x")
    val first = (x * x + 1).simpleBind(Context.cpu(), shapeDict = Map("x" -> Shape(2)))
    first.forward(true, "x" -> vector(2, 3))
    first.backward(vector(1, 1))
    holds(first.gradDict("x"))(4, 6)
    val second = first.reshape(allowUpSizing = true, kwargs = Map("x" -> Shape(3)))
    first.dispose()
    second.forward(false, "x" -> vector(1, 2, 3))
    holds(second.outputs(0))(2, 5, 10)
  }

  @Test def attributesReachTheWeightsThatANodeMakes(): Unit = scoped {
    val network = AttrScope(Map("__lr_mult__" -> "2")).withScope(dense(1))
    same("2", network.attrMap()("fc_weight")("__lr_mult__"))
  }
}
