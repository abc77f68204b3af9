# The paper's four findings, on the demo corpus. It trains 27 checkpoints, so it needs a GPU.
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

detectors:
  lfcc_lcnn:
    architecture: lfcc_lcnn
    train: &small
      seed: [1, 2, 3]
      epochs: 80
      patience: 15
      batch_size: 16
      learning_rate: 1.0e-3
      genuine_weight: 0.5
      threads: 1
  resnet_spec:
    architecture: resnet_spec
    train: { <<: *small, learning_rate: 3.0e-4 }
  rawnet2:
    architecture: rawnet2
    train: { <<: *small, learning_rate: 3.0e-4 }
  aasist: # from its makers' weights, since it learns slowly from random ones
    architecture: aasist
    train: { <<: *small, start_from: aasist, epochs: 30, patience: 8, learning_rate: 3.0e-4 }
  whisper_tiny:
    architecture: whisper
    size: tiny
    train: &backbone { seed: [1, 2, 3], epochs: 40, patience: 8, learning_rate: 3.0e-5, threads: 1 }
  whisper_base: { architecture: whisper, size: base, train: *backbone }
  whisper_small: { architecture: whisper, size: small, train: *backbone }
  lfcc_lcnn_augmented:
    architecture: lfcc_lcnn
    train:
      <<: *small
      threads: 2
      augment: &augment # the paper's, without Encodec
        corruptions: { pitch_shift: , time_stretch: , opus: [6, 8, 16, 32] }
  whisper_tiny_augmented:
    architecture: whisper
    size: tiny
    train: { <<: *backbone, threads: 2, augment: *augment }

studies:
  model_size: { detectors: [whisper_tiny, whisper_base, whisper_small] }
  augmentation: { detectors: [whisper_tiny, whisper_tiny_augmented] }

report: { audio: true } # these voices are public, so the page may carry them
