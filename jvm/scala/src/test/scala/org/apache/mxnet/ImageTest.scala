package org.apache.mxnet

import java.nio.file.{Files, Path}
import javax.imageio.ImageIO
import org.apache.mxnet.Checks._
import org.apache.mxnet.infer.{ImageClassifier, ObjectDetector}
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.io.TempDir

class ImageTest {
  private def picture(values: Float*) =
    Image.toImage(vector(values: _*).reshape(Shape(1, -1, 3)).asType(DType.UInt8))

  private def saved(folder: Path, network: Symbol): String = {
    Files.writeString(folder.resolve("synset.txt"), "red\ngreen\nblue\n")
    Model.saveCheckpoint(folder.resolve("model").toString, 0, network, Map.empty, Map.empty)
    folder.resolve("model").toString
  }

  @Test def anImageSurvivesAFileAndIsCroppedAndBordered(@TempDir folder: Path): Unit = scoped {
    val file = folder.resolve("two.png")
    ImageIO.write(picture(1, 2, 3, 200, 5, 6), "png", file.toFile)
    val image = Image.imRead(file.toString)
    same(image, Image.imDecode(Files.readAllBytes(file), 1, true, None))
    val right = Image.fixedCrop(image, 1, 0, 1, 1)
    holds(Image.imResize(right, 2, 1))(200, 5, 6, 200, 5, 6)
    holds(Image.copyMakeBorder(right, 1, 0, 0, 0))(0, 0, 0, 200, 5, 6)
  }

  @Test def aClassifierSeesRedGreenAndBluePlanes(@TempDir folder: Path): Unit = scoped {
    val means = Symbol.api.mean(Some(Symbol.Variable("data")), Some(Shape(2, 3)))
    val model = new ImageClassifier(
      saved(folder, means),
      Vector(DataDesc("data", Shape(1, 3, 2, 2), layout = "NCHW"))
    )
    same(Vector("green" -> 9f, "blue" -> 3f), model.classifyImage(picture(1, 9, 3), Some(2)).head)
  }

  @Test def aDetectorNamesEachRowsClass(@TempDir folder: Path): Unit = scoped {
    val rows = Symbol.api.reshape(Some(Symbol.Variable("data")), Some(Shape(0, 1, 6)))
    val model = new ObjectDetector(
      saved(folder, rows),
      Vector(DataDesc("data", Shape(1, 3, 1, 2), layout = "NCHW"))
    )
    val found = model.imageObjectDetect(picture(2, 3, 5, 1, 4, 6)).head
    same(Vector("blue" -> List(1f, 3f, 4f, 5f, 6f)), found.map(each => each._1 -> each._2.toList))
  }
}
