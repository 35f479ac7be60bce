# What each pinned release builds: the chips for which it compiles an f16 matmul (f32 for portable Vulkan) without an
# error. Where the default toolchain cannot build a chip, the first release here that can is the one pinned for it.
# A toolchain that is not listed is asked, by compiling for the chip.
formatVersion: 1
releases:
  - version: "3.14.0"
    chips: [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1103, gfx1150, gfx1151, gfx1200, gfx1201, gfx1250, mi100,
      mi250x, mi250, mi210, mi325x, mi300x, mi300a, mi308x, mi355x, mi350x, rx7900xtx, rx7900xt, w7900, w7800,
      rx7800xt, rx7700xt, v710, w7700, rx9060xt, rx9070xt, rx9070, r9700, sm_60, sm_61, sm_80, sm_86, sm_87, sm_89,
      sm_120, sm_121, vulkan, "vulkan:gfx908", "vulkan:gfx90a", "vulkan:gfx942", "vulkan:gfx1010", "vulkan:gfx1011",
      "vulkan:gfx1012", "vulkan:gfx1013", "vulkan:gfx1030", "vulkan:gfx1031", "vulkan:gfx1032", "vulkan:gfx1033",
      "vulkan:gfx1034", "vulkan:gfx1035", "vulkan:gfx1036", "vulkan:gfx1100", "vulkan:gfx1101", "vulkan:gfx1102",
      "vulkan:gfx1103", "vulkan:gfx1150", "vulkan:gfx1151", "vulkan:gfx1200", "vulkan:gfx1201", "cpu:x86_64",
      "cpu:x86_64-v2", "cpu:x86_64-v3", "cpu:x86_64-v4", "cpu:aarch64"]
    crashes: [sm_70, sm_72, sm_75]
  - version: "3.9.0"
    chips: [gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1101, gfx1200, gfx1201, gfx1250, mi100, mi250x, mi250, mi210,
      mi325x, mi300x, mi300a, mi308x, mi355x, mi350x, rx9060xt, rx9070xt, rx9070, r9700, sm_60, sm_61, sm_70, sm_72,
      sm_75, sm_80, sm_86, sm_87, vulkan, "vulkan:gfx908", "vulkan:gfx90a", "vulkan:gfx942", "vulkan:gfx1010",
      "vulkan:gfx1011", "vulkan:gfx1012", "vulkan:gfx1013", "vulkan:gfx1030", "vulkan:gfx1031", "vulkan:gfx1032",
      "vulkan:gfx1033", "vulkan:gfx1034", "vulkan:gfx1035", "vulkan:gfx1036", "vulkan:gfx1100", "vulkan:gfx1101",
      "vulkan:gfx1102", "vulkan:gfx1103", "vulkan:gfx1150", "vulkan:gfx1151", "vulkan:gfx1200", "vulkan:gfx1201",
      "cpu:x86_64", "cpu:x86_64-v2", "cpu:x86_64-v3", "cpu:x86_64-v4", "cpu:aarch64"]
    crashes: [gfx1103, gfx1150, gfx1151, rx7900xtx, rx7900xt, w7900, w7800, rx7800xt, rx7700xt, v710, w7700]
  - version: "3.1.0"
    chips: [gfx908, gfx90a, gfx940, gfx941, gfx942, gfx1010, gfx1011, gfx1012, gfx1013, gfx1030, gfx1031, gfx1032,
      gfx1033, gfx1034, gfx1035, gfx1036, gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, mi100, mi250x,
      mi250, mi210, mi300x, mi300a, rx7900xtx, rx7900xt, rx7800xt, rx7700xt, sm_60, sm_61, sm_70, sm_72, sm_75,
      sm_80, sm_86, sm_87, vulkan, "vulkan:gfx908", "vulkan:gfx90a", "vulkan:gfx940", "vulkan:gfx941",
      "vulkan:gfx942", "vulkan:gfx1010", "vulkan:gfx1011", "vulkan:gfx1012", "vulkan:gfx1013", "vulkan:gfx1030",
      "vulkan:gfx1031", "vulkan:gfx1032", "vulkan:gfx1033", "vulkan:gfx1034", "vulkan:gfx1035", "vulkan:gfx1036",
      "vulkan:gfx1100", "vulkan:gfx1101", "vulkan:gfx1102", "vulkan:gfx1103", "vulkan:gfx1150", "vulkan:gfx1151",
      "cpu:x86_64", "cpu:x86_64-v2", "cpu:x86_64-v3", "cpu:x86_64-v4", "cpu:aarch64"]
  - version: "20240621.931"
    chips: [gfx908, gfx90a, gfx940, gfx941, gfx942, gfx1010, gfx1011, gfx1012, gfx1013, gfx1030, gfx1031, gfx1032,
      gfx1033, gfx1034, gfx1035, gfx1036, gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, mi250x, mi250,
      mi210, mi300x, mi300a, rx7900xtx, rx7900xt, rx7800xt, rx7700xt, sm_60, sm_61, sm_70, sm_72, sm_75, sm_80,
      sm_86, sm_87, vulkan, "cpu:x86_64", "cpu:x86_64-v2", "cpu:x86_64-v3", "cpu:x86_64-v4", "cpu:aarch64"]
  - version: "20240410.859"
    # It cannot be asked for features, and builds every chip whose name starts so with those of these that it has.
    fixedFeatures: {gfx9: [sramecc+, xnack-]}
    chips: [gfx803, gfx900, gfx902, gfx904, gfx909, gfx90c, gfx906, gfx908, gfx90a, gfx940, gfx941, gfx942, gfx1010,
      gfx1011, gfx1012, gfx1013, gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036, gfx1100, gfx1101,
      gfx1102, gfx1103, sm_60, sm_61, sm_70, sm_72, sm_75, sm_80, sm_86, sm_87, sm_89, sm_90, vulkan, "cpu:x86_64",
      "cpu:x86_64-v2", "cpu:x86_64-v3", "cpu:x86_64-v4", "cpu:aarch64"]
