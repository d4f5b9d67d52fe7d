from ppocr.cli import main

main(prog_name="ppocr")
