<!-- A soft pad, tilted by 0.5°, and a ball whose lowest point is the tool's tip. -->
<mujoco>
  <option cone="elliptic"/>
  <default>
    <geom friction="0.3" solimp="0 0.9 0.01"/>
  </default>
  <worldbody>
    <geom type="box" size="0.1 0.25 0.0735" pos="0.5 0 0.0735" euler="0.5 0 0" rgba="0.9 0.8 0.3 1"/>
    <body name="tool">
      <geom size="0.015" pos="0 0 -0.015" mass="0" rgba="0.2 0.5 0.9 1"/>
    </body>
  </worldbody>
</mujoco>
