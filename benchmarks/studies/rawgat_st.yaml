# Does RawGAT-ST learn? Use this as params.yaml in a folder made by `spoofgauge init`.
# Its window cannot be shortened, so one speaker and one vocoder keep this to 70 minutes on one core.
corpora:
  balanced: { format: manifest, path: data/demo/manifest.csv, generators: [griffin_lim], speakers: [it], balance: true }
  # All of the speaker's held-out clips.
  demo: { format: manifest, path: data/demo/manifest.csv, generators: [griffin_lim], speakers: [it] }

corruptions: {}

detectors:
  rawgat_st:
    architecture: rawgat_st
    train:
      corpus: balanced
      epochs: 56
      batch_size: 8
      micro_batch_size: 8
      learning_rate: 5.0e-3
      genuine_weight: 0.5
      threads: 1
