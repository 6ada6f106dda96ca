// The native methods of Subject.java.

#include <jni.h>

// NOLINTNEXTLINE(readability-identifier-naming): JNI's name
extern "C" jint Java_Subject_first(JNIEnv* java, jclass, jintArray array, jboolean release) {
  jint* elements = java->GetIntArrayElements(array, nullptr);
  const jint first = elements[0];
  if (release == JNI_TRUE) java->ReleaseIntArrayElements(array, elements, JNI_ABORT);
  return first;
}
