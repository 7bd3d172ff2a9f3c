# Builds primes.so against an installed Sleet. Copy this folder to start a plug-in of your own.
cmake_minimum_required(VERSION 3.20)
project(primes LANGUAGES C)

# Sleet's own build has the target already.
if(NOT TARGET Sleet::plugin)
  find_package(Sleet REQUIRED)
endif()

add_library(primes MODULE primality.c)
set_target_properties(primes PROPERTIES PREFIX "")
target_link_libraries(primes PRIVATE Sleet::plugin)
