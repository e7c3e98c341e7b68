# Keeps files in S3, each beside its text. It needs a connection called `aws`, which docs/aws.md shows how to make.
#
#   headrace run examples/archive.yaml my-bucket --file report.pdf
name: archive
description: Stores the attached files and their text in the bucket that the input names.
nodes:
  - {name: Start, start: {}}
  - name: Originals
    s3_upload:
      connection: aws
      bucket_name: "{input}"
      prefix: "archive/{run.id}/"
      data_inputs: "{run.files}"
      strategy_for_file_upload: store_original_file
  - name: Texts
    s3_upload: {connection: aws, bucket_name: "{input}", prefix: "archive/{run.id}/", data_inputs: "{run.files}"}
  - name: List
    transform: {template: "{{ (Originals_files + Texts_files) | map(attribute='url') | join('\n') }}"}
  - {name: Done, output: {}}
