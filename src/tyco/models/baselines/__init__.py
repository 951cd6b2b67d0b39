"""The models that the papers compare against; `tyco.baselines` is their public home."""
