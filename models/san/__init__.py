"""The Sequential Attentive Network (ECAI 2020, doi:10.3233/FAIA200135), which predicts dwell."""
