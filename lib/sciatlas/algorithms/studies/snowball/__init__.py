"""Reading lists by controlled snowball (Dobrovolskyi and Keberle 2020)."""
