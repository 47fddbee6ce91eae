"""Using a trained model: sampling, decoding, reconstructing and interpolating."""
