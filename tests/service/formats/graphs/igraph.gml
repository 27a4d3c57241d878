Creator "igraph version 1.0.0 Mon Jan  4 20:08:36 2027"
Version 1
graph
[
  directed 0
  node
  [
    id 0
    name "Köln"
  ]
  node
  [
    id 1
    name "New York"
  ]
  node
  [
    id 2
    name "O'Hara"
  ]
  node
  [
    id 3
    name "A &amp; &quot;B&quot;"
  ]
  node
  [
    id 4
    name "alone"
  ]
  edge
  [
    source 1
    target 0
    weight 2
  ]
  edge
  [
    source 2
    target 1
    weight 1e-05
  ]
  edge
  [
    source 3
    target 2
    weight 1
  ]
  edge
  [
    source 1
    target 0
    weight 3.5
  ]
]
