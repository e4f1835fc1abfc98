// Made-up values of any type. Written by `focal harness`.
#ifndef FOCAL_TEST_HPP
#define FOCAL_TEST_HPP

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>

#include "focal_test.h"

namespace focal {

// Stands for a template parameter that a number does not suit.
struct Anything {
  operator int() const { return 0; }
  template <class... Arguments> int operator()(Arguments&&...) const { return 0; }
};

template <class T, class... Arguments>
auto construct_if_possible(int, Arguments&&... arguments) -> decltype((void*)new T(std::forward<Arguments>(arguments)...)) {
  void* object = focal_zeroed();
  FOCAL_IF_IT_RETURNS(object = (void*)new T(std::forward<Arguments>(arguments)...));
  return object;
}

template <class T, class... Arguments> void* construct_if_possible(long, Arguments&&...) { return focal_zeroed(); }

// An object that is never destroyed: zeroed memory, unless the constructor exists and returns.
template <class T, class... Arguments> T& construct(Arguments&&... arguments) {
  return *static_cast<T*>(construct_if_possible<T>(0, std::forward<Arguments>(arguments)...));
}

template <class T, class = void> struct Maker {
  static T* make() { return static_cast<T*>(construct_if_possible<T>(0)); }
};

template <class T> struct Maker<T, typename std::enable_if<std::is_arithmetic<T>::value>::type> {
  static T* make() { return &(*static_cast<T*>(focal_zeroed()) = T(!std::is_same<T, bool>::value)); }
};

template <class T> struct Maker<T, typename std::enable_if<std::is_function<T>::value>::type> {
  static T* make() { return nullptr; }
};

template <class T> struct Maker<T*> {
  static T** make() { return new T*(Maker<typename std::remove_cv<T>::type>::make()); }
};

template <> struct Maker<char> {
  static char* make() { return static_cast<char*>(focal_text()); }
};

template <> struct Maker<std::string> {
  static std::string* make() { return new std::string(Maker<char>::make()); }
};

template <> struct Maker<std::FILE> {
  static std::FILE* make() { return static_cast<std::FILE*>(focal_stream()); }
};

template <> struct Maker<std::iostream> {
  static std::iostream* make() { return new std::stringstream(Maker<char>::make()); }
};

template <> struct Maker<std::istream> : Maker<std::iostream> {};
template <> struct Maker<std::ostream> : Maker<std::iostream> {};

// What a parameter that is declared as `T` takes.
template <class T>
using Argument = typename std::conditional<std::is_reference<T>::value, T, typename std::decay<T>::type>::type;

// 1, false, a word, a default object, or a pointer or reference to one of those.
template <class T> Argument<T>&& made_up() {
  using Plain = typename std::remove_cv<typename std::remove_reference<Argument<T>>::type>::type;
  return static_cast<Argument<T>&&>(*Maker<Plain>::make());
}

}  // namespace focal

#endif
