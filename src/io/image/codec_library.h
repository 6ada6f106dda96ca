// Opens libjpeg and libpng when an image first needs them, so that the library loads where they are absent.
#pragma once

#include <atomic>
#include <cstdint>

namespace ebb {

// Make it a constinit object at namespace scope. The file is closed when this library is unloaded, or the
// process exits, unless a thread is still decoding.
class CodecLibrary {
 public:
  explicit constexpr CodecLibrary(const char* file_name) : file_name_(file_name) {}
  ~CodecLibrary();
  CodecLibrary(const CodecLibrary&) = delete;
  CodecLibrary& operator=(const CodecLibrary&) = delete;

  // Keeps the file open. It is sought beside this library, and then where the system keeps libraries.
  class Session {
   public:
    explicit Session(CodecLibrary& library);
    ~Session() { library_.users_.fetch_sub(1); }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    void* find(const char* name) const;

   private:
    CodecLibrary& library_;
  };

 private:
  static constexpr uint64_t closed = uint64_t{1} << 63;

  const char* file_name_;
  std::atomic<void*> handle_ = nullptr;
  std::atomic<uint64_t> users_ = 0;
};

// Declares a member that stands in for the codec's function of that name. It follows a Session named
// session_.
#define EBB_CODEC_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(session_.find(#name))

}  // namespace ebb
