"""Reading a meter from an MQTT broker, and publishing Home Assistant sensors to it. It needs the extra `mqtt`."""
