name: Verify report
description: Say how a pack fares on your machine, whether it holds or not
title: "Verify report: APP on SYSTEM"
body:
  - type: markdown
    attributes:
      value: |
        With the app open, run `vent verify PACK --report report.json --save recordings`. It acts on nothing.
        It replaces private text in the recording, and prints the text that remains.
  - type: textarea
    id: files
    attributes:
      label: The report
      description: Drop `report.json` here. If an anchor failed, add `recordings` as a zip file, from which a test can be made.
    validations:
      required: true
  - type: textarea
    id: state
    attributes:
      label: What the app showed
      description: Its view, its language, and any setting that changes its layout.
  - type: checkboxes
    id: read
    attributes:
      label: Privacy
      options:
        - label: I have read the text that remains, and it may be public.
          required: true
