# The paper's four findings, on the demo corpus. It trains 21 checkpoints, and needs no GPU.
# docs/paper.md has the rule by which each finding is read. Lyra needs `pip install 'spoofgauge[lyra]'`.

corpora:
  demo:
    format: manifest
    path: data/demo/manifest.csv
    source: Asterisk core sounds, with fakes by Griffin-Lim, WORLD and Mimi (data/demo/CREDITS.md)
    licence: CC BY-SA 3.0

# The milder of the paper's levels, since only those that sound acceptable count.
corruptions:
  gaussian_noise: [20, 30, 40]
  background_noise: [20, 30, 40]
  low_pass: [0.4, 0.5]
  high_pass: [0.1, 0.2]
  pitch_shift: [-1, -0.5, 0.5, 1]
  time_stretch: [0.9, 1.1]
  echo: [0.1, 0.5]
  smooth: [6, 10]
  replay: [perfect, high]
  quantization: [8, 10]
  mp3: [16, 32]
  opus: [8, 16, 32]
  mimi: [1.1, 4.4]
  lyra: [3.2, 9.2]

# Each trains until its validation figures stop improving.
detectors:
  lfcc_lcnn:
    architecture: lfcc_lcnn
    train: &small
      <<: &common
        seed: [1, 2, 3]
        batch_size: 8
        threads: 1
        precision: bfloat16 # remove this on a device without it; training then takes up to three times as long
      epochs: 80
      patience: 15
      learning_rate: 1.0e-3
      genuine_weight: 0.5
  rawnet2:
    architecture: rawnet2
    window: 32000
    train: { <<: *small, learning_rate: 3.0e-4 }
  whisper_tiny: &whisper
    architecture: whisper
    size: tiny
    window: 32000 # 2 s of these 3 s clips, at half the cost of the usual 4 s
    precision: bfloat16
    train: &backbone { <<: *common, epochs: 40, patience: 4, learning_rate: 3.0e-5 }
  whisper_base: { <<: *whisper, size: base }
  whisper_small: { <<: *whisper, size: small }
  lfcc_lcnn_augmented:
    architecture: lfcc_lcnn
    train:
      <<: *small
      augment: &augment # the paper's, without Encodec
        corruptions: { pitch_shift: , time_stretch: , opus: [6, 8, 16, 32] }
  whisper_tiny_augmented: { <<: *whisper, train: { <<: *backbone, augment: *augment } }

studies:
  model_size: { detectors: [whisper_tiny, whisper_base, whisper_small] }
  augmentation: { detectors: [whisper_tiny, whisper_tiny_augmented] }

report: { audio: true } # these voices are public, so the page may carry them
