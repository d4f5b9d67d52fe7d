"""Send images to a server: python tools/test_hubserving.py http://127.0.0.1:8868/predict/ocr_rec PATH"""

from ppocr.cli.scripts import wrap_script
from ppocr.compat.hubserving_client import main

if __name__ == "__main__":
    wrap_script(main)()
