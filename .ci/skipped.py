"""Print the tests that were skipped, a line each, from pytest's report in the xunit1 format."""

import sys
from xml.etree import ElementTree

for case in ElementTree.parse(sys.argv[1]).iterfind(".//testcase[skipped]"):
    if case.find("skipped[@type='pytest.xfail']") is None:
        is_whole_file = not case.attrib["classname"]
        print(case.attrib["file"] + ("" if is_whole_file else f"::{case.attrib['name']}"))
