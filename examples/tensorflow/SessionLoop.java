import org.tensorflow.DataType;
import org.tensorflow.Graph;
import org.tensorflow.Output;
import org.tensorflow.Session;
import org.tensorflow.Tensor;
import org.tensorflow.TensorFlow;

/**
 * Answers one request after another with a small linear model, as a service would. It closes every
 * tensor, so any growth is TensorFlow's. It runs until it is stopped, or for a given number of
 * requests.
 */
// Tensor and Output have no type parameter in the early versions.
@SuppressWarnings({"rawtypes", "unchecked"})
public final class SessionLoop {
  private static final float[][] WEIGHTS = {{1}, {2}, {3}, {4}};

  private SessionLoop() {}

  private static void buildModel(Graph graph) {
    Output features =
        graph
            .opBuilder("Placeholder", "features")
            .setAttr("dtype", DataType.FLOAT)
            .build()
            .output(0);
    try (Tensor values = Tensor.create(WEIGHTS)) {
      Output weights =
          graph
              .opBuilder("Const", "weights")
              .setAttr("dtype", DataType.FLOAT)
              .setAttr("value", values)
              .build()
              .output(0);
      graph.opBuilder("MatMul", "score").addInput(features).addInput(weights).build();
    }
  }

  private static float score(Session session, float level) {
    try (Tensor features = Tensor.create(new float[][] {{level, level, level, level}});
        Tensor result = session.runner().feed("features", features).fetch("score").run().get(0)) {
      float[][] score = new float[1][1];
      result.copyTo(score);
      return score[0][0];
    }
  }

  public static void main(String[] args) {
    long requests = args.length > 0 ? Long.parseLong(args[0]) : Long.MAX_VALUE;
    System.out.println("Scoring requests on TensorFlow " + TensorFlow.version());
    try (Graph graph = new Graph()) {
      buildModel(graph);
      try (Session session = new Session(graph)) {
        for (long request = 0; request < requests; request++) {
          float level = request % 100;
          if (score(session, level) != 10 * level) {
            throw new IllegalStateException("wrong score for request " + request);
          }
        }
      }
    }
  }
}
