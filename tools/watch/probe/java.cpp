// Java frames, through AsyncGetCallTrace. Unlike JVMTI, that may be called where the JVM itself allocates, as
// for a direct buffer. It gives only methods' identities, so a thread of the probe's looks their names up.

#include "probe/managed.h"

#if __has_include(<jvmti.h>)

#include <jvmti.h>
#include <pthread.h>
#include <semaphore.h>
#include <ucontext.h>

#include "probe/names.h"

namespace ebb::watch::probe::java {
namespace {

// The JDK has no header for these two.
struct CallFrame {
  jint position;  // in the bytecode; negative in a native method
  jmethodID method;
};
struct CallTrace {
  JNIEnv* environment;
  jint frame_count;
  CallFrame* frames;
};

jint (*create_jvm)(JavaVM**, void**, void*) = nullptr;
void (*get_call_trace)(CallTrace*, jint depth, void* context) = nullptr;
constinit Module jvm_module;
constinit JavaVM* jvm = nullptr;
constinit jvmtiEnv* tool = nullptr;
constinit std::atomic<bool> running = false;

// Frames are numbered from 1 as they are first seen, and each is announced once through the semaphore.
constinit std::array<CallFrame, shared::most_java_frames> frames{};
constinit std::array<uint16_t, 2 * shared::most_java_frames> numbers{};
constinit uint32_t frame_count = 1;
sem_t unnamed;

// Needs the lock. Zero if the table is full.
uint32_t number_of(const CallFrame& frame) {
  size_t slot =
      (mix(mix(reinterpret_cast<uintptr_t>(frame.method)) + frame.position) >> 40U) % numbers.size();
  for (; numbers[slot] != 0; slot = (slot + 1) % numbers.size()) {
    const CallFrame& known = frames[numbers[slot]];
    if (known.method == frame.method && known.position == frame.position) return numbers[slot];
  }
  if (frame_count == frames.size()) {
    tables->ran_out_of_names.set(true);
    return 0;
  }
  frames[frame_count] = frame;
  numbers[slot] = static_cast<uint16_t>(frame_count);
  sem_post(&unnamed);
  return frame_count++;
}

// What JVMTI allocated for an answer.
template <class T>
struct Answer {
  T* data = nullptr;

  Answer() = default;
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() {
    if (data != nullptr) tool->Deallocate(reinterpret_cast<unsigned char*>(data));
  }
};

void add_source(Text& text, jclass owner, const CallFrame& frame) {
  jboolean is_native = JNI_FALSE;
  tool->IsMethodNative(frame.method, &is_native);
  Answer<char> file;
  if (is_native == JNI_TRUE || tool->GetSourceFileName(owner, &file.data) != JVMTI_ERROR_NONE) {
    text << (is_native == JNI_TRUE ? "Native Method" : "Unknown Source");
    return;
  }
  text << file.data;
  Answer<jvmtiLineNumberEntry> lines;
  jint count = 0;
  if (tool->GetLineNumberTable(frame.method, &count, &lines.data) != JVMTI_ERROR_NONE) return;
  const jvmtiLineNumberEntry* best = nullptr;
  for (const jvmtiLineNumberEntry* line = lines.data; line != lines.data + count; ++line) {
    if (line->start_location > frame.position) continue;
    if (best == nullptr || line->start_location > best->start_location) best = line;
  }
  if (best != nullptr) text << ':' << static_cast<unsigned>(best->line_number);
}

uint32_t name_of(JNIEnv& environment, const CallFrame& frame) {
  jclass owner = nullptr;
  if (tool->GetMethodDeclaringClass(frame.method, &owner) != JVMTI_ERROR_NONE) return 0;
  Answer<char> signature;
  Answer<char> method;
  Text text;
  if (tool->GetClassSignature(owner, &signature.data, nullptr) == JVMTI_ERROR_NONE &&
      tool->GetMethodName(frame.method, &method.data, nullptr, nullptr) == JVMTI_ERROR_NONE) {
    // "La/b/C;" becomes "a.b.C".
    for (const char* at = signature.data + 1; *at != '\0' && *at != ';'; ++at)
      text << (*at == '/' ? '.' : *at);
    text << '.' << method.data << " (";
    add_source(text, owner, frame);
    text << ')';
  }
  environment.DeleteLocalRef(owner);
  return text.view().empty() ? 0 : intern(text.view());
}

void* name_frames(void*) {
  self.busy = true;
  JNIEnv* environment = nullptr;
  std::array<char, 10> name = {"ebb watch"};
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, name.data(), nullptr};
  if (jvm->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&environment), &arguments) != JNI_OK) {
    return nullptr;
  }
  for (size_t number = 1; number < frames.size(); ++number) {
    while (sem_wait(&unnamed) != 0) continue;
    if (!running) break;
    tables->java_frames[number] = name_of(*environment, frames[number]);
  }
  jvm->DetachCurrentThread();
  return nullptr;
}

// AsyncGetCallTrace reports only methods whose identities have been asked for.
void identify_methods(jclass prepared) {
  const bool was_busy = self.busy;
  self.busy = true;
  {
    Answer<jmethodID> methods;
    jint count = 0;
    tool->GetClassMethods(prepared, &count, &methods.data);
  }
  self.busy = was_busy;
}

bool listen_to_events() {
  jvmtiCapabilities wanted{};
  wanted.can_get_line_numbers = 1;
  wanted.can_get_source_file_name = 1;
  tool->AddCapabilities(&wanted);

  jvmtiEventCallbacks callbacks{};
  // It refuses to walk a stack unless this event is on.
  callbacks.ClassLoad = [](jvmtiEnv*, JNIEnv*, jthread, jclass) {};
  callbacks.ClassPrepare = [](jvmtiEnv*, JNIEnv*, jthread, jclass prepared) { identify_methods(prepared); };
  callbacks.ThreadStart = [](jvmtiEnv*, JNIEnv* environment, jthread) { self.java = environment; };
  callbacks.ThreadEnd = [](jvmtiEnv*, JNIEnv*, jthread) { self.java = nullptr; };
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) { running = false; };
  if (tool->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE) return false;
  for (const jvmtiEvent event : {JVMTI_EVENT_THREAD_END, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START,
                                 JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE}) {
    if (tool->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr) != JVMTI_ERROR_NONE) return false;
  }
  return true;
}

void identify_loaded_methods(JNIEnv& environment) {
  constexpr jint plenty = 1 << 14;
  if (environment.PushLocalFrame(plenty) != JNI_OK) return environment.ExceptionClear();
  Answer<jclass> classes;
  jint count = 0;
  if (tool->GetLoadedClasses(&count, &classes.data) == JVMTI_ERROR_NONE) {
    for (jint i = 0; i < count; ++i) identify_methods(classes.data[i]);
  }
  environment.PopLocalFrame(nullptr);
}

jint create_and_meet(JavaVM** created, void** environment, void* arguments) {
  const jint status = create_jvm(created, environment, arguments);
  if (status != JNI_OK || get_call_trace == nullptr) return status;
  jvm = *created;
  if (jvm->GetEnv(reinterpret_cast<void**>(&tool), JVMTI_VERSION_1_0) != JNI_OK || !listen_to_events()) {
    return status;
  }
  identify_loaded_methods(*static_cast<JNIEnv*>(*environment));
  sem_init(&unnamed, 0, 0);
  pthread_t namer{};
  running = true;
  if (pthread_create(&namer, nullptr, name_frames, nullptr) == 0) pthread_detach(namer);
  self.java = *environment;
  tables->has_java_frames.set(true);
  return status;
}

}  // namespace

void* stand_in_for(void* create, void* handle) {
  if (create_jvm != nullptr && reinterpret_cast<void*>(create_jvm) != create) return create;
  create_jvm = reinterpret_cast<decltype(create_jvm)>(create);
  get_call_trace = reinterpret_cast<decltype(get_call_trace)>(look_up(handle, "AsyncGetCallTrace"));
  jvm_module = find_module(create);
  return reinterpret_cast<void*>(&create_and_meet);
}

void add_frames(shared::Stack& stack) {
  const jint room = static_cast<jint>(shared::managed_depth) - stack.managed_count;
  if (self.java == nullptr || !running || room == 0) return;
  std::array<CallFrame, shared::managed_depth> found{};
  CallTrace trace{static_cast<JNIEnv*>(self.java), 0, found.data()};
  // With no registers to start from, it starts from the last Java frame that the thread left.
  ucontext_t context{};
  get_call_trace(&trace, room, &context);
  const Lock lock;
  for (jint i = 0; i < trace.frame_count; ++i) {
    if (found[i].method == nullptr) continue;
    if (found[i].position < 0) found[i].position = 0;
    stack.managed[stack.managed_count++] = number_of(found[i]) | shared::java_frame_bit;
  }
}

bool is_in_jvm(const void* address) { return jvm_module.holds(address); }

void forget_after_fork() { running = false; }

}  // namespace ebb::watch::probe::java

#else

// The watcher notes that a probe built without a JDK gives no Java frames.
namespace ebb::watch::probe::java {

void* stand_in_for(void* create, void*) { return create; }
void add_frames(shared::Stack&) {}
bool is_in_jvm(const void*) { return false; }
void forget_after_fork() {}

}  // namespace ebb::watch::probe::java

#endif
