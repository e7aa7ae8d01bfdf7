# Libraries that projects copy as a directory, by the name in their `project()`. Each keeps its interface from one
# release to the next, so the distribution's will do even where upstream's paths still lead to the copy's headers.
glfw:
  package: glfw3
  symbols: (?i)glfw
sdl2:
  package: SDL2
  symbols: SDL_
  aliases: {SDL2: "SDL2::SDL2", SDL2-static: "SDL2::SDL2", SDL2main: "SDL2::SDL2main", "SDL2::SDL2-static": "SDL2::SDL2"}
zlib:
  package: ZLIB
  symbols: \b(z|zng)_|zlib|[di][en]flate|\bgz[a-z]
  aliases: {zlib: "ZLIB::ZLIB", zlibstatic: "ZLIB::ZLIB"}
zstd:
  package: zstd
  symbols: (?i)zstd|zdict
  aliases: {libzstd: "zstd::libzstd_shared", libzstd_shared: "zstd::libzstd_shared", libzstd_static: "zstd::libzstd_shared"}
