# Does each small network learn? Use this as params.yaml in a folder made by `spoofgauge init`.
# One vocoder and short windows keep this to about an hour on one core with AVX-512 BF16.
corpora:
  demo: { format: manifest, path: data/demo/manifest.csv, generators: [griffin_lim], balance: true }

corruptions: {}

detectors:
  lfcc_lcnn:
    architecture: lfcc_lcnn
    train: { epochs: 15, batch_size: 8, genuine_weight: 0.5, threads: 1 }
  rawnet2:
    architecture: rawnet2
    window: 16000
    train: { epochs: 20, batch_size: 16, learning_rate: 3.0e-4, genuine_weight: 0.5, threads: 1 }
  resnet_spec:
    architecture: resnet_spec
    window: 16000
    train: { epochs: 12, batch_size: 16, genuine_weight: 0.5, threads: 1 }
  aasist:
    architecture: aasist
    window: 16000
    train: { epochs: 16, batch_size: 8, learning_rate: 1.0e-3, genuine_weight: 0.5, threads: 1 }
  aasist_l:
    architecture: aasist_l
    window: 8000
    train: { epochs: 14, batch_size: 8, learning_rate: 1.0e-3, genuine_weight: 0.5, threads: 1 }
  rawgat_st: # its window is fixed, so it takes most of the time; drop `precision` on a processor without bfloat16
    architecture: rawgat_st
    train:
      epochs: 50
      batch_size: 4
      learning_rate: 1.0e-3
      genuine_weight: 0.5
      precision: bfloat16
      threads: 1
