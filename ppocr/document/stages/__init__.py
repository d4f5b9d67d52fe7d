"""The stages of `OcrPipeline` between loading a page and analyzing its layout."""
