data:
  file.directory:
    - name: {{ grains.root }}/data
    - mode: '0700'
    - makedirs: True
