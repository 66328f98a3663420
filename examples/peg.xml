<!-- Four blocks round a square hole with 0.5 mm of play a side, and a round-nosed peg. -->
<mujoco>
  <default>
    <geom friction="0.3" solref="0.01 1" rgba="0.7 0.6 0.4 1"/>
  </default>
  <worldbody>
    <body name="hole" pos="0.502 -0.0015 0.075">
      <geom type="box" size="0.025 0.0605 0.075" pos="0.0355 0 0"/>
      <geom type="box" size="0.025 0.0605 0.075" pos="-0.0355 0 0"/>
      <geom type="box" size="0.0605 0.025 0.075" pos="0 0.0355 0"/>
      <geom type="box" size="0.0605 0.025 0.075" pos="0 -0.0355 0"/>
    </body>
    <body name="tool">
      <geom type="capsule" size="0.01 0.03" pos="0 0 -0.04" mass="0" rgba="0.2 0.5 0.9 1"/>
    </body>
  </worldbody>
</mujoco>
