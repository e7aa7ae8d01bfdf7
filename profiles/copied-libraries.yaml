# Libraries that projects copy among their sources as one file, and that lintian refuses in a package.
glew.c:
  library: GLEW
  headers: {glew.h: GL/glew.h, glxew.h: GL/glxew.h, eglew.h: GL/eglew.h}
jsoncpp.cpp:
  library: jsoncpp
  headers: {json.h: json/json.h, json-forwards.h: json/forwards.h}
sqlite3.c:
  library: sqlite3
  headers: {sqlite3.h: sqlite3.h, sqlite3ext.h: sqlite3ext.h}
