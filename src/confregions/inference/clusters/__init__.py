"""Tests of clusters of neighbouring coordinates: by TFCE, mass or extent."""
