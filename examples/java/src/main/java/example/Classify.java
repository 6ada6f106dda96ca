package example;

import java.awt.image.Raster;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import org.ebbnet.NDArray;
import org.ebbnet.Predictor;
import org.ebbnet.Scope;
import org.ebbnet.Shape;

/** Classifies grey pictures. Usage: Classify PREFIX EPOCH LABELS PICTURE... */
public final class Classify {
  private Classify() {}

  public static void main(String[] arguments) throws IOException {
    List<String> labels = Files.readAllLines(Path.of(arguments[2]));
    int epoch = Integer.parseInt(arguments[1]);
    try (Predictor predictor = Predictor.load(Path.of(arguments[0]), epoch)) {
      for (String picture : List.of(arguments).subList(3, arguments.length)) {
        try (Scope scope = Scope.open()) {
          NDArray scores = predictor.predict(read(picture)).get(0);
          int best = (int) scores.apply("argmax", Map.of("axis", 1)).item();
          System.out.println(picture + ": " + labels.get(best));
        }
      }
    }
  }

  private static NDArray read(String picture) throws IOException {
    Raster raster = ImageIO.read(new File(picture)).getRaster();
    int width = raster.getWidth();
    int height = raster.getHeight();
    float[] pixels = raster.getSamples(0, 0, width, height, 0, new float[width * height]);
    return NDArray.of(pixels, Shape.of(1, 1, height, width));
  }
}
