# Python in a sandbox. It needs Linux with bubblewrap; `headrace doctor` says whether this machine has that.
#
#   headrace run examples/statistics.yaml --input-json '[2, 4, 9]'
name: statistics
description: Gives the mean and the median of a list of numbers.
nodes:
  - {name: Start, start: {}}

  # Values reach the code through `inputs`, never as part of its text. The node passes on
  # what `main` returns, and fails with CODE_ERROR if it raises.
  - name: Summarize
    code:
      inputs: {numbers: "{input}"}
      source: |
        from statistics import mean, median

        def main(numbers):
            return {"mean": mean(numbers), "median": median(numbers)}

  - {name: Done, output: {}}
