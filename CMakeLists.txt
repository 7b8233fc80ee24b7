cmake_minimum_required(VERSION 3.18...3.31)
project(truedraw LANGUAGES NONE)

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(FATAL_ERROR
    "truedraw needs a C++17 compiler, and none was found. Install one, then try again:\n"
    "  Debian, Ubuntu: apt install g++ python3-dev\n"
    "  Fedora:         dnf install gcc-c++ python3-devel\n"
    "  macOS:          xcode-select --install\n"
    "  Windows:        the Visual Studio Build Tools, with \"Desktop development with C++\"\n")
endif()
enable_language(CXX)

option(TRUEDRAW_WERROR "Treat compiler warnings as errors" OFF)
option(TRUEDRAW_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/truedraw/_core/*.cpp)
nanobind_add_module(kernels NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
# Compiling a dozen files as one reads the headers once for all of them. So names in anonymous
# namespaces must differ between files.
set_target_properties(kernels PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

if(MSVC)
  target_compile_options(kernels PRIVATE /W3 /utf-8 $<$<BOOL:${TRUEDRAW_WERROR}>:/WX>)
else()
  # Without fused multiply-adds, sums round the same way on every processor.
  target_compile_options(kernels PRIVATE
    -Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${TRUEDRAW_WERROR}>:-Werror>)
endif()
if(TRUEDRAW_SANITIZE)
  target_compile_options(kernels PRIVATE
    -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  target_link_options(kernels PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS kernels LIBRARY DESTINATION truedraw/_core)
