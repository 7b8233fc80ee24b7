"""Print the files in which a test was skipped, from pytest's report in the xunit1 format."""

import sys
from xml.etree import ElementTree

skipped = ElementTree.parse(sys.argv[1]).iterfind(".//testcase[skipped]")
print(*sorted({case.attrib["file"] for case in skipped}))
