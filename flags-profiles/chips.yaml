# The chip catalogue. docs/chips.md explains each key, and how to add a chip without rebuilding gfxkiln.
formatVersion: 1
processors:
  - name: gfx803
    backend: hip
    family: gcn4
    matrix: none
    waveSize: 64
    elfMachine: 0x2a
    products: [Instinct MI8, Instinct MI6, Radeon RX 480, Radeon RX 470, Radeon RX 460, Radeon RX 590, Radeon RX 580,
      Radeon RX 570]
  - name: gfx900
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x2c
    features: [xnack]
    usualFeatures: [xnack-]
    products: [Instinct MI25, Radeon RX Vega 64, Radeon RX Vega 56]
  - name: gfx902
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x2d
    features: [xnack]
    usualFeatures: [xnack-]
    integrated: true
    products: [Ryzen 5 2400G, Ryzen 3 2200G]
  - name: gfx904
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x2e
    features: [xnack]
    usualFeatures: [xnack-]
  - name: gfx906
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x2f
    features: [sramecc, xnack]
    usualFeatures: [sramecc+, xnack-]
    products: [Instinct MI60, Instinct MI50, Radeon Pro VII, Radeon VII]
  - name: gfx908
    backend: hip
    family: cdna1
    matrix: mfma
    waveSize: 64
    elfMachine: 0x30
    features: [sramecc, xnack]
    minimumRocm: "4.0"
    cards:
      mi100: Instinct MI100
  - name: gfx909
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x31
    features: [xnack]
    usualFeatures: [xnack-]
    integrated: true
  - name: gfx90a
    backend: hip
    family: cdna2
    matrix: mfma
    waveSize: 64
    elfMachine: 0x3f
    features: [sramecc, xnack]
    cards:
      mi250x: Instinct MI250X
      mi250: Instinct MI250
      mi210: Instinct MI210
    products: [Instinct MI200]
  - name: gfx90c
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x32
    features: [xnack]
    usualFeatures: [xnack-]
    integrated: true
    products: [Ryzen 7 4700G, Ryzen 5 4600G, Ryzen 3 4300G]
  - name: gfx940
    backend: hip
    family: cdna3
    matrix: mfma
    waveSize: 64
    elfMachine: 0x40
    f8: [f8E4M3FNUZ, f8E5M2FNUZ]
    features: [sramecc, xnack]
  - name: gfx941
    backend: hip
    family: cdna3
    matrix: mfma
    waveSize: 64
    elfMachine: 0x4b
    f8: [f8E4M3FNUZ, f8E5M2FNUZ]
    features: [sramecc, xnack]
  - name: gfx942
    backend: hip
    family: cdna3
    matrix: mfma
    waveSize: 64
    elfMachine: 0x4c
    f8: [f8E4M3FNUZ, f8E5M2FNUZ]
    features: [sramecc, xnack]
    minimumRocm: "6.0"
    cards:
      mi325x: Instinct MI325X
      mi300x: Instinct MI300X
      mi300a: Instinct MI300A
      mi308x: Instinct MI308X
  - name: gfx950
    backend: hip
    family: cdna4
    matrix: mfma
    waveSize: 64
    elfMachine: 0x4f
    f8: [f8E4M3FN, f8E5M2]
    features: [sramecc, xnack]
    minimumRocm: "7.0"
    cards:
      mi355x: Instinct MI355X
      mi350x: Instinct MI350X
  - name: gfx1010
    backend: hip
    family: rdna1
    matrix: none
    waveSize: 32
    elfMachine: 0x33
    features: [xnack]
    products: [Radeon RX 5700 XT, Radeon RX 5700, Radeon RX 5700M, Radeon RX 5600 XT, Radeon RX 5600M, Radeon Pro W5700,
      Radeon Pro W5700X]
  - name: gfx1011
    backend: hip
    family: rdna1
    matrix: none
    waveSize: 32
    elfMachine: 0x34
    features: [xnack]
    products: [Radeon Pro V520, Radeon Pro 5600M]
  - name: gfx1012
    backend: hip
    family: rdna1
    matrix: none
    waveSize: 32
    elfMachine: 0x35
    features: [xnack]
    products: [Radeon Pro W5500, Radeon RX 5500 XT, Radeon RX 5500, Radeon RX 5500M, Radeon RX 5300, Radeon RX 5300M]
  - name: gfx1013
    backend: hip
    family: rdna1
    matrix: none
    waveSize: 32
    elfMachine: 0x42
    features: [xnack]
    integrated: true
  - name: gfx1030
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x36
    minimumRocm: "5.0"
    products: [Radeon PRO W6800, Radeon PRO V620, Radeon RX 6950 XT, Radeon RX 6900 XT, Radeon RX 6800 XT,
      Radeon RX 6800]
  - name: gfx1031
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x37
    products: [Radeon RX 6750 XT, Radeon RX 6700 XT, Radeon RX 6700, Radeon RX 6800M, Radeon RX 6750 GRE,
      Radeon RX 6700M]
  - name: gfx1032
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x38
    products: [Radeon PRO W6600, Radeon RX 6650 XT, Radeon RX 6600 XT, Radeon RX 6600, Radeon RX 6800S, Radeon RX 6700S,
      Radeon RX 6650M, Radeon RX 6650M XT, Radeon RX 6600M, Radeon RX 6600S, Radeon PRO W6600M]
  - name: gfx1033
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x39
    integrated: true
  - name: gfx1034
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x3e
    products: [Radeon RX 6500 XT, Radeon RX 6400, Radeon RX 6500M, Radeon PRO W6400, Radeon PRO W6300]
  - name: gfx1035
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x3d
    integrated: true
    products: [Radeon 680M]
  - name: gfx1036
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x45
    integrated: true
    products: [Ryzen 7 7700]
  - name: gfx1100
    backend: hip
    family: rdna3
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x41
    minimumRocm: "5.5"
    cards:
      rx7900xtx: Radeon RX 7900 XTX
      rx7900xt: Radeon RX 7900 XT
      w7900: Radeon PRO W7900
      w7800: Radeon PRO W7800
    products: [Radeon RX 7900 GRE, Radeon RX 7900M, Radeon PRO W7900D]
  - name: gfx1101
    backend: hip
    family: rdna3
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x46
    minimumRocm: "5.5"
    cards:
      rx7800xt: Radeon RX 7800 XT
      rx7700xt: Radeon RX 7700 XT
      v710: Radeon PRO V710
      w7700: Radeon PRO W7700
    products: [Radeon RX 7700, Radeon RX 7800M]
  - name: gfx1102
    backend: hip
    family: rdna3
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x47
    minimumRocm: "5.5"
    products: [Radeon RX 7600, Radeon RX 7600 XT, Radeon RX 7700S, Radeon RX 7650 GRE, Radeon RX 7600M XT,
      Radeon RX 7600M, Radeon RX 7600S, Radeon RX 7400, Radeon PRO W7600, Radeon PRO W7500, Radeon PRO W7400]
  - name: gfx1103
    backend: hip
    family: rdna3
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x44
    integrated: true
    products: [Radeon 780M, Radeon 760M, Radeon 740M, Ryzen 7 7840U, Ryzen 9 270, Ryzen 7 PRO 250, Ryzen 7 260,
      Ryzen 7 250, Ryzen 5 PRO 230, Ryzen 5 PRO 220, Ryzen 5 PRO 215, Ryzen 5 240, Ryzen 5 230, Ryzen 5 220,
      Ryzen 3 PRO 210, Ryzen 3 210]
  - name: gfx1150
    backend: hip
    family: rdna3.5
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x43
    integrated: true
    minimumRocm: "6.4.4"
    products: [Radeon 890M, Radeon 880M, Ryzen AI 9 HX PRO 475, Ryzen AI 9 HX PRO 470, Ryzen AI 9 PRO 465,
      Ryzen AI 9 HX 475, Ryzen AI 9 HX 470, Ryzen AI 9 465, Ryzen AI 9 HX PRO 375, Ryzen AI 9 HX PRO 370,
      Ryzen AI 9 HX 375, Ryzen AI 9 HX 370, Ryzen AI 9 365]
  - name: gfx1151
    backend: hip
    family: rdna3.5
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x4a
    integrated: true
    minimumRocm: "6.4.4"
    products: [Radeon 8060S, Radeon 8050S, Radeon 8040S, Ryzen AI Max+ PRO 395, Ryzen AI Max+ 395, Ryzen AI Max+ 392,
      Ryzen AI Max+ 388, Ryzen AI Max PRO 390, Ryzen AI Max PRO 385, Ryzen AI Max PRO 380, Ryzen AI Max 390,
      Ryzen AI Max 385, Radeon 8065S, Ryzen AI Max+ PRO 495, Ryzen AI Max PRO 490, Ryzen AI Max PRO 485]
  - name: gfx1152
    backend: hip
    family: rdna3.5
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x55
    integrated: true
    products: [Radeon 860M, Radeon 840M, Ryzen AI 7 PRO 450, Ryzen AI 5 PRO 440, Ryzen AI 7 450, Ryzen AI 7 PRO 350,
      Ryzen AI 7 350, Ryzen AI 7 345, Ryzen AI 5 PRO 340, Ryzen AI 5 340, Ryzen AI 5 PRO 435, Ryzen AI 5 435]
  - name: gfx1153
    backend: hip
    family: rdna3.5
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x58
    integrated: true
    # The 840M is sold on both gfx1152 and gfx1153. For the 440 and the 435, the kernel's table says gfx1153 and ROCm's
    # says gfx1152. A name that stands under two chips tells neither.
    products: [Radeon 820M, Ryzen AI 5 330, Radeon 840M, Ryzen AI 5 PRO 440, Ryzen AI 5 PRO 435, Ryzen AI 5 435]
  - name: gfx1200
    backend: hip
    family: rdna4
    matrix: wmma-gfx12
    waveSize: 32
    elfMachine: 0x48
    f8: [f8E4M3FN, f8E5M2]
    minimumRocm: "6.4.1"
    cards:
      rx9060xt: Radeon RX 9060 XT
    products: [Radeon RX 9060 XT LP, Radeon RX 9060, Radeon RX 9050]
  - name: gfx1201
    backend: hip
    family: rdna4
    matrix: wmma-gfx12
    waveSize: 32
    elfMachine: 0x4e
    f8: [f8E4M3FN, f8E5M2]
    minimumRocm: "6.4.1"
    cards:
      rx9070xt: Radeon RX 9070 XT
      rx9070: Radeon RX 9070
      r9700: Radeon AI PRO R9700
    products: [Radeon AI PRO R9700S, Radeon AI PRO R9600D, Radeon RX 9070 GRE]
  - name: gfx1250
    backend: hip
    family: gfx12.5
    matrix: wmma-gfx1250
    waveSize: 32
    elfMachine: 0x49
    f8: [f8E4M3FN, f8E5M2]

  # Code for a generic target runs on each of its members.
  - name: gfx9-generic
    backend: hip
    family: gcn5
    matrix: none
    waveSize: 64
    elfMachine: 0x51
    features: [xnack]
    members: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c]
  - name: gfx9-4-generic
    backend: hip
    family: cdna3
    matrix: mfma
    waveSize: 64
    elfMachine: 0x5f
    features: [sramecc, xnack]
    members: [gfx942, gfx950]
  - name: gfx10-1-generic
    backend: hip
    family: rdna1
    matrix: none
    waveSize: 32
    elfMachine: 0x52
    features: [xnack]
    members: [gfx1010, gfx1011, gfx1012, gfx1013]
  - name: gfx10-3-generic
    backend: hip
    family: rdna2
    matrix: none
    waveSize: 32
    elfMachine: 0x53
    members: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
  - name: gfx11-generic
    backend: hip
    family: rdna3
    matrix: wmma-gfx11
    waveSize: 32
    elfMachine: 0x54
    members: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]
  - name: gfx12-generic
    backend: hip
    family: rdna4
    matrix: wmma-gfx12
    waveSize: 32
    elfMachine: 0x59
    members: [gfx1200, gfx1201]

  - {name: sm_60, backend: cuda, family: pascal, matrix: none, waveSize: 32}
  - {name: sm_61, backend: cuda, family: pascal, matrix: none, waveSize: 32}
  - {name: sm_70, backend: cuda, family: volta, matrix: none, waveSize: 32}
  - {name: sm_72, backend: cuda, family: volta, matrix: none, waveSize: 32}
  - {name: sm_75, backend: cuda, family: turing, matrix: none, waveSize: 32}
  - {name: sm_80, backend: cuda, family: ampere, matrix: none, waveSize: 32}
  - {name: sm_86, backend: cuda, family: ampere, matrix: none, waveSize: 32}
  - {name: sm_87, backend: cuda, family: ampere, matrix: none, waveSize: 32}
  - {name: sm_89, backend: cuda, family: ada, matrix: none, waveSize: 32}
  - {name: sm_90, backend: cuda, family: hopper, matrix: none, waveSize: 32}
  - {name: sm_100, backend: cuda, family: blackwell, matrix: none, waveSize: 32}
  - {name: sm_103, backend: cuda, family: blackwell, matrix: none, waveSize: 32}
  - {name: sm_110, backend: cuda, family: blackwell, matrix: none, waveSize: 32}
  - {name: sm_120, backend: cuda, family: blackwell, matrix: none, waveSize: 32}
  - {name: sm_121, backend: cuda, family: blackwell, matrix: none, waveSize: 32}

  - {name: x86_64, backend: cpu, family: cpu, matrix: none, aliases: [amd64, x86-64, x64]}
  # The levels of the x86-64 psABI. Each needs the one before it, and these flags of Linux's /proc/cpuinfo.
  - {name: x86_64-v2, backend: cpu, family: cpu, matrix: none, aliases: [x86-64-v2],
     cpuFlags: [cx16, lahf_lm, pni, popcnt, sse4_1, sse4_2, ssse3]}
  - {name: x86_64-v3, backend: cpu, family: cpu, matrix: none, aliases: [x86-64-v3],
     cpuFlags: [abm, avx, avx2, bmi1, bmi2, f16c, fma, movbe, xsave]}
  - {name: x86_64-v4, backend: cpu, family: cpu, matrix: none, aliases: [x86-64-v4],
     cpuFlags: [avx512bw, avx512cd, avx512dq, avx512f, avx512vl]}
  - {name: aarch64, backend: cpu, family: cpu, matrix: none, aliases: [arm64]}

# Processors that no IREE release builds for. A code object for one of them is still reported by name.
olderElfMachines:
  gfx600: 0x20
  gfx601: 0x21
  gfx602: 0x3a
  gfx700: 0x22
  gfx701: 0x23
  gfx702: 0x24
  gfx703: 0x25
  gfx704: 0x26
  gfx705: 0x3b
  gfx801: 0x28
  gfx802: 0x29
  gfx805: 0x3c
  gfx810: 0x2b
