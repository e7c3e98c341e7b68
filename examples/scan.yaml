# Reads scans and photos with Bedrock Data Automation. It needs a connection called `aws`, which docs/aws.md shows how to make.
#
#   headrace run examples/scan.yaml my-bucket --file receipt.png
name: scan
description: Gives the text of the attached files, by way of the bucket that the input names.
nodes:
  - {name: Start, start: {}}
  - name: Upload # The service reads only from S3.
    s3_upload:
      connection: aws
      bucket_name: "{input}"
      prefix: "scans/{run.id}/"
      data_inputs: "{run.files}"
      strategy_for_file_upload: store_original_file
  - name: Parse
    parse_document: {connection: aws, polling_interval: 1s}
  - {name: Done, output: {}}
