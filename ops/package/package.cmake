# What users build against, and what `cmake --install` copies. No installed file holds an absolute path.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(plugin_dir ${CMAKE_INSTALL_LIBDIR}/sleet/plugins)
set(data_dir ${CMAKE_INSTALL_DATADIR}/sleet)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Sleet)
if(SLEET_SANITIZE)
  set(sanitize_flag -fsanitize=${SLEET_SANITIZE})
endif()

# Tells src/topology/paths.c the way to an installed folder, from the program and from the library.
function(sleet_tell_folder definition folder)
  file(RELATIVE_PATH from_program /${CMAKE_INSTALL_BINDIR} /${folder})
  file(RELATIVE_PATH from_library /${CMAKE_INSTALL_LIBDIR} /${folder})
  set_property(SOURCE src/topology/paths.c APPEND PROPERTY
    COMPILE_DEFINITIONS ${definition}="${from_program}:${from_library}")
endfunction()
sleet_tell_folder(SLEET_INSTALLED_PLUGINS ${plugin_dir})
sleet_tell_folder(SLEET_INSTALLED_TOPOLOGIES ${data_dir}/topologies)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/topologies ${PROJECT_BINARY_DIR}/topologies SYMBOLIC)

# The program and the library export what include/sleet declares, and nothing else.
file(GLOB public_headers CONFIGURE_DEPENDS include/sleet/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
set(export_options "")
set(export_names "")
foreach(header IN LISTS public_headers)
  file(READ ${header} text)
  string(REGEX REPLACE "\n(static|typedef|struct [a-z_]+ {)[^\n]*" "" text "${text}")
  string(REGEX REPLACE "[[;]" "(" text "${text}")
  string(REGEX MATCHALL "\n[a-z][a-z0-9_ *]*[ *]sleet_[a-z0-9_]+\\(" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX REPLACE ".*[ *](sleet_[a-z0-9_]+)\\($" "\\1" name "${declaration}")
    string(APPEND export_options "--undefined=${name} --export-dynamic-symbol=${name}\n")
    string(APPEND export_names "${name};\n")
  endforeach()
endforeach()
set(exports ${PROJECT_BINARY_DIR}/generated/exports)
file(CONFIGURE OUTPUT ${exports}.options CONTENT "${export_options}")
file(CONFIGURE OUTPUT ${exports}.map CONTENT "{ global:\n${export_names}local: *; };\n")

# Sleet::plugin is the headers alone.
add_library(sleet_plugin INTERFACE)
add_library(Sleet::plugin ALIAS sleet_plugin)
set_target_properties(sleet_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(sleet_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(sleet_plugin INTERFACE c_std_11)
target_compile_options(sleet_plugin INTERFACE ${sanitize_flag})
target_link_options(sleet_plugin INTERFACE ${sanitize_flag})

# Sleet::sleet is libsleet.so: a second link of the program's objects. CMake wants one source of its own.
file(CONFIGURE OUTPUT generated/empty.c CONTENT "")
add_library(sleet_shared SHARED ${PROJECT_BINARY_DIR}/generated/empty.c)
file(STRINGS include/sleet/plugin.h abi_version REGEX "define SLEET_ABI_VERSION")
string(REGEX MATCH "[0-9]+" abi_version "${abi_version}")
set_target_properties(sleet_shared PROPERTIES OUTPUT_NAME sleet EXPORT_NAME sleet SOVERSION ${abi_version})
target_link_libraries(sleet_shared PUBLIC sleet_plugin PRIVATE sleet_io)
target_link_options(sleet_shared PRIVATE LINKER:--version-script=${exports}.map)

foreach(target sleet sleet_shared)
  # Not LINKER:, after which clang would read the file itself.
  target_link_options(${target} PRIVATE -Wl,@${exports}.options)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports}.options)
endforeach()

add_subdirectory(topologies/primes primes)
set_target_properties(primes PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
target_compile_options(primes PRIVATE ${SLEET_WARNINGS})
add_dependencies(sleet primes)

install(TARGETS sleet)
install(TARGETS primes DESTINATION ${plugin_dir})
install(TARGETS sleet_plugin sleet_shared EXPORT SleetConfig)
install(DIRECTORY include/sleet TYPE INCLUDE)
install(DIRECTORY schemas topologies DESTINATION ${data_dir})

install(EXPORT SleetConfig NAMESPACE Sleet:: DESTINATION ${package_dir})
write_basic_package_version_file(generated/SleetConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/generated/SleetConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(ops/package/sleet.pc.in generated/sleet.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/generated/sleet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES ops/package/sleet@.service DESTINATION lib/systemd/system)
install(FILES ops/package/completion/sleet.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
  RENAME sleet)
install(FILES ops/package/completion/sleet.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh looks in the first under /usr, and in the second under /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES ops/package/completion/sleet.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder} RENAME _sleet)
endforeach()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES src/dashboard/web/licences.txt TYPE DOC)

# The program prints its own manual. It does so here, so that no build has to run what it has built.
install(CODE "set(program \"$<TARGET_FILE:sleet>\")
  set(page \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_MANDIR}/man1/sleet.1\")")
install(CODE [[
  execute_process(COMMAND "${program}" --manual OUTPUT_VARIABLE manual COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE "$ENV{DESTDIR}${page}" "${manual}")
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${page}")]])

include(ops/package/debian.cmake)
