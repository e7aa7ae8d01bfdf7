format: 1
name: vulkan-loader
patches:
  - file: vulkan-loader.patch
place: {share/vulkan/registry: development}
