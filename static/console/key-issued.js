/* A reload would post the form again and issue a second key, so it goes to the list instead. */
history.replaceState(null, "", document.getElementById("key-list").href);
