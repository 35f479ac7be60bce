# The IREE releases that gfxkiln installs by itself, each pinned by its wheels for Linux on x86-64. They are the wheels
# for CPython 3.11 whichever Python downloads them: the tools in them need no Python.
initialDefault: "3.14.0"
releases:
  "3.14.0":
    - name: iree_base_compiler-3.14.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: 11baa09ea95f642803079e3e857dc270c6e3c56c752d9bb01dee93587dc6dc96
      size: 83713082
    - name: iree_base_runtime-3.14.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: ab549dcd9e3a4d6c9d1993881c24137a6a02e7b921e0345416e66d6af2030472
      size: 15848192
  "3.9.0":
    - name: iree_base_compiler-3.9.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: ae12a51ea4319fc7c12803766b0ba7f98d876765e078293d933d362a852b9be5
      size: 84456693
    - name: iree_base_runtime-3.9.0-cp311-cp311-manylinux_2_28_x86_64.whl
      sha256: 85fa87816f08d1360706062e188e3e4b34f7115021ffcd21e4e9e78014c45d2d
      size: 8068661
  "3.1.0":
    - name: iree_base_compiler-3.1.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: d69eb3a934ad1b86568f5f042f318d53419abecfc73d681f69d1ebf7fe6c81b8
      size: 71230690
    - name: iree_base_runtime-3.1.0-cp311-cp311-manylinux_2_28_x86_64.whl
      sha256: 6cad6c4b07635bac793533fd8a2ec0ebb090d1f2b4ede1cda094dd9c6929c0fd
      size: 8232295
  "20240621.931":
    - name: iree_compiler-20240621.931-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: e765b7b4f9d8b5c006e0df99658df7c670b8b08a7298873974438fd26fac504d
      size: 65262882
    - name: iree_runtime-20240621.931-cp311-cp311-manylinux_2_28_x86_64.whl
      sha256: 2a7ed88a3beb427cb22df133b64065c4c830c0af008058ed43e7015644cccab0
      size: 7660815
  "20240410.859":
    - name: iree_compiler-20240410.859-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl
      sha256: 91a7e5b3bb3074da66dc007f958ec0e7110c349f28dd98528261a84d2e5107e4
      size: 64442126
    - name: iree_runtime-20240410.859-cp311-cp311-manylinux_2_28_x86_64.whl
      sha256: 1cb1779fc4d005b06fc603fc92758e9219141fb09a3315d8f6794b7e297904b8
      size: 7434537
