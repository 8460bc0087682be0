<?xml version="1.0" encoding="utf-8"?>
{# The links are relative, so they hold behind a proxy that adds HTTPS. #}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ feed.id }}</id>
  <title>{{ name }}</title>
  <updated>{{ feed.updated.isoformat() }}</updated>
  <author><name>sdr</name></author>
  <link rel="self" href="{{ url_for('.feed', list=name) }}"/>
  <link href="{{ url_for('pages.mentions.show', list=name) }}"/>
  {% for entry in feed.entries %}
  {% set recording, first = entry.recording, entry.mentions[0] %}
  <entry>
    <id>{{ entry.id }}</id>
    <title>{{ entry.counts|join("、") }} · {{ recording.title or recording.name }}</title>
    <updated>{{ entry.updated.isoformat() }}</updated>
    <link href="{{ url_for('pages.recording.show', key=recording.id, q=first.query, t=first.start, track=first.track) }}"/>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
      <p>{% for term, count in entry.counts.items() %}{{ term }}: {{ count }}{{ " · " if not loop.last }}{% endfor %}</p>
      {% for hit in entry.mentions %}
      <p><a href="{{ url_for('pages.recording.show', key=recording.id, q=hit.query, t=hit.start, track=hit.track) }}">{{ hit.start|clock }}</a> {{ hit.before }}<b>{{ hit.match }}</b>{{ hit.after }}</p>
      {% endfor %}
    </div></content>
  </entry>
  {% endfor %}
</feed>
