task: wbench_sparc
custom_dataset: !function wbench_sparc.lm_eval_task.dataset
test_split: test
output_type: generate_until
description: "{{instructions}}\n"
doc_to_text: question
doc_to_target: ""
num_fewshot: 0
generation_kwargs:
  until: []
  do_sample: false
  max_gen_toks: 8192
process_results: !function wbench_sparc.lm_eval_task.score
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_1, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_2, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_3, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_4, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_5, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_6, aggregation: mean, higher_is_better: true}
  - {metric: acc_level_7, aggregation: mean, higher_is_better: true}
  - {metric: invalid_path, aggregation: mean, higher_is_better: false}
metadata:
  version: 3
