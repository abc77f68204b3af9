# "Measuring the Robustness of Audio Deepfake Detectors": sixteen corruptions, ten detectors and three studies.
# Set the paths marked PATH. It needs a GPU; `spoofgauge run --dry-run` fetches the weights and gives the disk space.

corpora:
  wavefake:
    format: wavefake
    root: corpora/wavefake # PATH
    ljspeech: corpora/LJSpeech-1.1 # PATH
    balance: true
    source: WaveFake (Frank and Schönherr, 2021) and LJ Speech (Ito and Johnson, 2017)
  in_the_wild:
    format: in_the_wild
    root: corpora/release_in_the_wild # PATH
    # The paper does not name its seven politicians.
    speakers: [Barack Obama, Donald Trump, Bernie Sanders, Ronald Reagan, George W. Bush, Calvin Coolidge, FDR]
    corruptions: []
    source: In-the-Wild (Müller et al., 2022)

corruptions:
  gaussian_noise: [5, 10, 20, 30, 40]
  background_noise: [5, 10, 20, 30, 40]
  low_pass: [0.1, 0.2, 0.3, 0.4, 0.5]
  high_pass: [0.1, 0.2, 0.3, 0.4, 0.5]
  pitch_shift: [-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2]
  time_stretch: [0.7, 0.9, 1.1, 1.3, 1.5]
  echo: [0.1, 0.3, 0.5, 0.7, 0.9]
  smooth: [6, 10, 14, 18, 22, 26]
  # Closer to the paper's method, given replayed recordings: `replay_transfer: {folder: PATH}`
  replay: [perfect, high, low]
  quantization: [2, 4, 6, 8, 10]
  mp3: [8, 16, 24, 32, 40]
  opus: [6, 8, 16, 32, 64, 128, 256]
  encodec: [1.5, 3, 6, 12, 24]
  dac: [default]
  facodec: [default]
  audiodec: [default] # its weights are for non-commercial use only

# Each is trained on WaveFake by its published recipe.
detectors:
  lfcc_lcnn: { architecture: lfcc_lcnn }
  resnet_spec: { architecture: resnet_spec }
  rawnet2: { architecture: rawnet2 }
  rawgat_st: { architecture: rawgat_st }
  aasist: { architecture: aasist }
  clap: { architecture: clap }
  wav2vec2: { architecture: wav2vec2 }
  hubert: { architecture: hubert }
  wav2vec2_bert: { architecture: wav2vec2_bert }
  whisper_small: { architecture: whisper, size: small }
  # For the studies.
  whisper_tiny: { architecture: whisper, size: tiny }
  whisper_base: { architecture: whisper, size: base }
  whisper_medium: { architecture: whisper, size: medium }
  whisper_large: { architecture: whisper, size: large }
  wav2vec2_bert_augmented:
    architecture: wav2vec2_bert
    train:
      augment: { corruptions: [pitch_shift, time_stretch, opus, encodec] }

studies:
  model_size: { detectors: [whisper_tiny, whisper_base, whisper_small, whisper_medium, whisper_large] }
  augmentation: { detectors: [wav2vec2_bert, wav2vec2_bert_augmented] }
  speakers:
    corpus: in_the_wild
    detectors: [lfcc_lcnn, resnet_spec, rawnet2, rawgat_st, aasist, clap, wav2vec2, hubert, wav2vec2_bert, whisper_small]
