(block_mapping (block_mapping_pair key: (_) @name) @member (#not-eq? @name "<<"))
(flow_mapping (flow_pair key: (_) @name) @element)
(block_sequence (block_sequence_item (flow_node)) @listed)
(flow_sequence (flow_node) @listed)
