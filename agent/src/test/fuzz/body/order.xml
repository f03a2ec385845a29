<?xml version="1.0" encoding="UTF-8"?>
<o:order xmlns:o="urn:orders"><!-- note --><ship-to region="eu"/><customer> ac<![CDATA[m]]>&#101; </customer></o:order>
