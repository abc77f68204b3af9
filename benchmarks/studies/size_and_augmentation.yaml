# The paper's studies of model size and of augmentation. Use this as params.yaml in a folder made by `spoofgauge init`.
corpora:
  demo: { format: manifest, path: data/demo/manifest.csv }

corruptions:
  gaussian_noise: [30]
  background_noise: [20]
  pitch_shift: [0.5]
  time_stretch: [0.9]
  echo: [0.3]
  quantization: [8]
  mp3: [16]
  opus: [16]

detectors:
  tiny:
    architecture: whisper
    size: tiny
    train: &recipe { batch_size: 8, threads: 1 }
  base: { architecture: whisper, size: base, train: *recipe }
  small: { architecture: whisper, size: small, train: *recipe }
  tiny_augmented:
    architecture: whisper
    size: tiny
    train:
      <<: *recipe
      augment: { corruptions: [pitch_shift, time_stretch, opus] }

studies:
  model_size: { detectors: [tiny, base, small] }
  augmentation: { detectors: [tiny, tiny_augmented] }
