{% for name, site in pillar.sites | dictsort %}
site-{{ name }}:
  file.managed:
    - name: {{ grains.root }}/sites/{{ name }}.conf
    - source: salt://web/files/site.conf.j2
    - template: jinja
    - makedirs: True
    - context: {site_name: {{ name }}, site: {{ site | json }}}
    - onchanges_in:
      - cmd: reload
{% endfor %}

reload:
  cmd.run:
    - name: date >> reloads
    - cwd: {{ grains.root }}
