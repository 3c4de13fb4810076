// A stand-in for NVRTC. It gives the source to the C++ compiler, and its "cubin" is the path of the result.
// EMULATED_NVRTC sets the major version that it claims.

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

namespace {

constexpr int kSuccess = 0, kCompilationFailed = 6;

struct Program {
  std::string source, module = "", log = "";
};

std::string read(const std::string& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

// For each kernel, a function that the driver can call whatever its parameter is.
std::string launchers(const std::string& source) {
  std::string code;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind("extern \"C\" __global__", 0) != 0) continue;
    size_t end = line.rfind('('), start = line.rfind(' ', end) + 1, open = line.find('(');
    std::string name = line.substr(start, end - start);
    // Without a bound, a kernel may take so many registers that only 256 threads fit.
    std::string most_threads = open < end ? line.substr(open, start - open) : "256";
    code += "extern \"C\" bool launch_" + name + "(unsigned blocks, unsigned threads, void* parameter) {" +
            "return emulator::launch<" + name + ">(blocks, threads, " + most_threads + ", parameter); }\n";
  }
  return code;
}

int give_size(const std::string& text, size_t* size) { return *size = text.size() + 1, kSuccess; }
int give_text(const std::string& text, char* out) { return std::strcpy(out, text.c_str()), kSuccess; }

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  const char* version = std::getenv("EMULATED_NVRTC");
  return *major = version ? std::atoi(version) : 12, *minor = 0, kSuccess;
}

int nvrtcGetNumSupportedArchs(int* count) { return *count = 1, kSuccess; }
int nvrtcGetSupportedArchs(int* architectures) { return *architectures = 80, kSuccess; }

int nvrtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
  return *program = new Program{source}, kSuccess;
}

int nvrtcDestroyProgram(Program** program) { return delete *program, kSuccess; }

int nvrtcCompileProgram(Program* program, int count, const char** options) {
  bool is_exact = std::find(options, options + count, std::string("--fmad=false")) != options + count;
  // A misaligned load, an overflow or a bad shift stops the test, as the first would a GPU.
  std::string command =
      std::string("c++ -std=c++17 -O1 -U_FORTIFY_SOURCE -shared -fPIC -Wl,-Bsymbolic ") +
      "-fsanitize=alignment,signed-integer-overflow,shift,bounds -fsanitize-undefined-trap-on-error " +
      (is_exact ? "-ffp-contract=off" : "-O2 -march=native -ffp-contract=fast");
  std::string code = read(DEVICE_HEADER) + program->source + launchers(program->source);
  std::string stem = MODULE_FOLDER "/" + std::to_string(std::hash<std::string>()(command + code));
  program->module = stem + ".so";
  if (access(program->module.c_str(), R_OK) == 0) return kSuccess;

  std::string own = stem + "." + std::to_string(getpid());
  std::ofstream(own + ".cpp") << code;
  int status = std::system((command + " '" + own + ".cpp' -o '" + own + "' 2>'" + own + ".log'").c_str());
  program->log = read(own + ".log");
  std::remove((own + ".cpp").c_str()), std::remove((own + ".log").c_str());
  return status == 0 && std::rename(own.c_str(), program->module.c_str()) == 0 ? kSuccess : kCompilationFailed;
}

int nvrtcGetProgramLogSize(Program* program, size_t* size) { return give_size(program->log, size); }
int nvrtcGetProgramLog(Program* program, char* out) { return give_text(program->log, out); }
int nvrtcGetCUBINSize(Program* program, size_t* size) { return give_size(program->module, size); }
int nvrtcGetCUBIN(Program* program, char* out) { return give_text(program->module, out); }
int nvrtcGetPTXSize(Program*, size_t* size) { return give_size("", size); }
int nvrtcGetPTX(Program*, char* out) { return give_text("", out); }
}
